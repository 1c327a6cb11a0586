// Walks through the practice site as a newcomer would. Arguments: Chromium's path, a connection link, a directory for screenshots.
import assert from "node:assert/strict";
import { join } from "node:path";
import { chromium } from "playwright-core";

const [executablePath, link, screenshots] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath, args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"] });
const scriptErrors = [];

async function open(url, options) {
  const page = await browser.newPage({ viewport: { width: 1100, height: 720 }, ...options });
  page.setDefaultTimeout(90_000);
  page.on("pageerror", (error) => scriptErrors.push(error));
  await page.goto(url);
  return page;
}

async function shoot(page, name) {
  await page.screenshot({ path: join(screenshots, name + ".png"), fullPage: true });
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), name + " is too wide");
}

const page = await open(link, { locale: "en-GB" });
const press = (name) => page.getByRole("button", { name, exact: true }).click();
const follow = (name) => page.getByRole("link", { name, exact: true }).click();
const answers = page.locator("#thread article", { has: page.locator(".badge") });

async function write(form, as, text) {
  await page.locator(form).getByLabel("Write as").selectOption(as);
  await page.locator(form).getByRole("textbox").fill(text);
  await page.locator(form).getByRole("textbox").press("Enter");
  await page.locator("#thread").getByText(text).waitFor();
}

await shoot(page, "1-connect");
await press("Connect");
await page.getByLabel("Name").fill("Lehrbot");
await page.getByLabel("Instructions").fill("Help with maths.");
await shoot(page, "2-editor");
await press("Save");
await page.getByText("online", { exact: true }).waitFor();
await shoot(page, "3-agents");

await follow("Open the chat");
await write("#ask", "pupil", "May I ask too?");
assert.doesNotMatch(await answers.innerText(), /practice model/, "a pupil was answered although only the owner may ask");

await follow("Agents");
await follow("Edit");
await page.getByLabel("Who may ask").selectOption("Members of its groups");
await press("Save");
await follow("Open the chat");
await write("#ask", "pupil", "What is <b>7 × 8</b>?");
assert.match(await answers.innerText(), /Lehrbot[^]*practice model/);
await write("#reply", "pupil", "And 8 × 7?");
assert.match(await answers.nth(1).innerText(), /practice model/);
await page.getByRole("link", { name: "3 replies" }).waitFor();
await shoot(page, "4-chat");

const phone = await open(page.url(), { locale: "de-DE", viewport: { width: 390, height: 760 } });
await phone.getByRole("link", { name: "3 Antworten" }).waitFor();
await shoot(phone, "5-chat-german-phone");

await follow("Agents");
await follow("Edit");
await press("Remove");
await page.getByText("You have no agent yet.").waitFor();
await shoot(page, "6-removed");

assert.deepEqual(scriptErrors, []);
await browser.close();
