// A time that is typed here is most likely on the reader's own clock.
const zone = document.querySelector("#new-job [name=zone]");
if (zone) zone.value ||= Intl.DateTimeFormat().resolvedOptions().timeZone;
