// Sends an agent's picture as a small square, so that a photo brings neither its size nor its metadata.

const side = 256;

async function squared(file) {
  const image = await createImageBitmap(file), least = Math.min(image.width, image.height);
  const canvas = new OffscreenCanvas(side, side), context = canvas.getContext("2d");
  context.imageSmoothingQuality = "high";
  context.drawImage(image, (image.width - least) / 2, (image.height - least) / 2, least, least, 0, 0, side, side);
  return new File([await canvas.convertToBlob()], "avatar.png");
}

document.addEventListener("change", async ({ target }) => {
  if (target.name !== "picture" || !target.files.length) return;
  const chosen = new DataTransfer();
  chosen.items.add(await squared(target.files[0]).catch(() => target.files[0])); // the gateway says what is wrong with it
  target.files = chosen.files;
  target.form.requestSubmit();
});
