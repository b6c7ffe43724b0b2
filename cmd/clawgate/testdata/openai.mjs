// Drives a gateway with OpenAI's own client. Its model is the tests' obedient one.
import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { join } from "node:path";

const [folder, baseURL, apiKey] = process.argv.slice(2);
const { OpenAI } = createRequire(join(folder, "package.json"))("openai");
const client = new OpenAI({ baseURL, apiKey });
const asking = (content, more) => ({ model: "main", messages: [{ role: "user", content }], ...more });

assert.deepEqual((await client.models.list()).data.map((model) => model.id), ["main"]);
assert.equal((await client.models.retrieve("main")).object, "model");

const plain = await client.chat.completions.create(asking("hello", { temperature: 0, max_tokens: 50 }));
assert.equal(plain.choices[0].message.content, "echo: hello (after 0 messages)");
assert.equal(plain.choices[0].finish_reason, "stop");
assert.ok(plain.usage.prompt_tokens > 0 && plain.usage.completion_tokens > 0);
assert.equal(plain.usage.total_tokens, plain.usage.prompt_tokens + plain.usage.completion_tokens);

const long = "many words, 很多字, ".repeat(100).trim();
const streamed = asking(long, { stream: true, stream_options: { include_usage: true } });
const chunks = [];
for await (const chunk of await client.chat.completions.create(streamed)) chunks.push(chunk);
assert.equal(chunks.map((chunk) => chunk.choices[0]?.delta.content ?? "").join(""), `echo: ${long} (after 0 messages)`);
assert.equal(chunks[0].choices[0].delta.role, "assistant");
assert.equal(chunks.at(-2).choices[0].finish_reason, "stop");
assert.ok(chunks.at(-1).usage.total_tokens > 0);

// This helper checks that the chunks add up to a completion.
const converse = async (text) => (await client.chat.completions.stream(asking(text, { user: "ann" })).finalChatCompletion()).choices[0].message.content;
assert.match(await converse('call user_input {"question": "Which colour?"}'), /Which colour\?/);
assert.equal(await converse("green"), "result: green");

const refused = (call, type, fields) => assert.rejects(call, (error) => {
  assert.ok(error instanceof type, `${error}`);
  for (const [key, value] of Object.entries(fields)) assert.equal(error[key], value);
  return true;
});
await refused(new OpenAI({ baseURL, apiKey: "wrong" }).models.list(), OpenAI.AuthenticationError, { code: "invalid_api_key" });
await refused(client.chat.completions.create(asking("hi", { model: "gpt-4o" })), OpenAI.NotFoundError, { code: "model_not_found", param: "model" });
await refused(client.chat.completions.create(asking("hi", { n: 2 })), OpenAI.BadRequestError, { type: "invalid_request_error", param: "n" });
for (const stream of [false, true]) {
  await refused(client.chat.completions.create(asking("fail", { stream })), OpenAI.InternalServerError, { status: 502, code: "turn_failed" });
}
await refused(async () => {
  for await (const _ of await client.chat.completions.create(asking("break off", { stream: true })));
}, OpenAI.APIError, { code: "answer_restarted" });
