// Keeps a page's filters in its address, so that going back or reloading finds them again.
const filters = document.querySelector(".filters");

if (filters) {
  if (filters.elements.zone) filters.elements.zone.value = Intl.DateTimeFormat().resolvedOptions().timeZone;
  filters.addEventListener("sent", ({ detail }) => history.replaceState(null, "", "?" + new URLSearchParams([...detail].filter(([, value]) => value))));
  filters.addEventListener("change", ({ target }) => target.matches("select, [type=checkbox]") && filters.requestSubmit());
}
