// Dictation and reading aloud, through the gateway's voice routes.
import { request, toast } from "./console.js";
import { write } from "./composer.js";

const dictate = document.querySelector("#dictate"), chat = document.querySelector(".chat");
const longestRecording = 170_000; // the route's limit is 180 s
const problems = {}; // why "transcription" or "speech" cannot be used

function disable(button, why) {
  if (why) Object.assign(button, { ariaDisabled: "true", title: why });
}

function mark() {
  if (dictate) disable(dictate, problems.transcription);
  for (const button of document.querySelectorAll("[data-speak]")) disable(button, problems.speech);
}

async function check() {
  const off = chat.dataset.noVoice;
  const status = off ? {} : await (await request("/api/voice/status")).json();
  for (const use of ["transcription", "speech"]) problems[use] = off ?? status[use].problem;
  mark();
}

let recorder;

async function record() {
  const microphone = await navigator.mediaDevices?.getUserMedia({ audio: true }).catch(() => {});
  if (!microphone) return toast(dictate.dataset.noMicrophone);
  const own = recorder = new MediaRecorder(microphone), limit = setTimeout(() => own.stop(), longestRecording);
  const recorded = new Promise((resolve) => own.addEventListener("dataavailable", ({ data }) => resolve(data)));
  own.start();
  dictate.ariaPressed = "true";
  const audio = await recorded;
  clearTimeout(limit);
  microphone.getTracks().forEach((track) => track.stop());
  Object.assign(dictate, { ariaPressed: null, ariaBusy: "true" });
  try {
    const { text } = await (await request("/api/voice/transcribe", { method: "POST", body: audio })).json();
    write([dictate.form.elements.text.value, text].filter(Boolean).join(" "));
  } finally {
    dictate.ariaBusy = recorder = null;
  }
}

let reading; // aborts what is being read

// passages cuts text between sentences, so that speech begins soon and no request is too long.
function passages(text) {
  const all = [""];
  for (const sentence of text.match(/[^]{1,1000}?(?:[.!?]\s|[。！？\n]|$)|[^]{1,1000}/gu) ?? []) {
    if (all.at(-1).length > 300) all.push("");
    all[all.length - 1] += sentence;
  }
  return all.filter((passage) => passage.trim());
}

async function readAloud(button) {
  const again = button.ariaPressed;
  reading?.abort();
  if (again) return;
  const { signal } = reading = new AbortController(), player = new Audio();
  const fetchSpeech = async (text) => {
    const options = { method: "POST", signal, headers: { "Content-Type": "application/json" }, body: JSON.stringify({ text }) };
    return (await request("/api/voice/tts", options)).blob();
  };
  button.ariaPressed = "true";
  try {
    let playing;
    for (const passage of passages(button.closest(".entry").querySelector("[data-words]").innerText)) {
      const [speech] = await Promise.all([fetchSpeech(passage), playing]);
      if (signal.aborted) return;
      URL.revokeObjectURL(player.src);
      player.src = URL.createObjectURL(speech);
      playing = new Promise((resolve) => player.onended = signal.onabort = resolve);
      await player.play();
    }
    await playing;
  } catch (problem) {
    if (!signal.aborted) throw problem;
  } finally {
    player.pause();
    URL.revokeObjectURL(player.src);
    button.ariaPressed = null;
  }
}

if (chat) {
  check().catch(() => {}); // using a control then gives the cause
  document.addEventListener("enhance", mark);
  chat.addEventListener("click", ({ target }) => {
    const button = target.closest("#dictate, [data-speak]");
    if (!button) return;
    if (button.ariaDisabled) toast(button.title);
    else if (button === dictate && recorder) recorder.stop();
    else (button === dictate ? record() : readAloud(button)).catch(({ message }) => toast(message));
  });
}
