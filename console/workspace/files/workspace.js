// The editor saves on Ctrl+S, and warns before its unsaved text is left.

const editor = document.querySelector("#editor");

if (editor) {
  let saved = editor.elements.text.value;
  editor.addEventListener("sent", ({ detail }) => { saved = detail.get("text"); });
  addEventListener("beforeunload", (event) => {
    if (editor.elements.text.value !== saved) event.preventDefault();
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "s" || !event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    editor.requestSubmit();
  });
}
