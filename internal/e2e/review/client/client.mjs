// Uses the MCP server as a client would, and prints what it gets. Arguments: the app and a group.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const [command, group] = process.argv.slice(2);
const client = new Client({ name: "interop", version: "1" });
// Anything but protocol on stdout ends up here.
client.onerror = (error) => {
  throw error;
};
await client.connect(new StdioClientTransport({ command, args: ["mcp", "Lehrbot"], env: process.env }));

const { tools } = await client.listTools();
const named = (readOnly) =>
  tools.filter((tool) => tool.description && Boolean(tool.annotations.readOnlyHint) === readOnly).map((tool) => tool.name).sort().join(" ");
console.log("read-only:", named(true));
console.log("others:", named(false));

const call = async (name, input) => (await client.callTool({ name, arguments: input })).content[0].text;
await call("list_groups");
const found = await call("search_messages", { query: "PYTHAGORAS" });
console.log(found);
const made = await call("suggest_message", { group, text: "He was Greek.", reply_to: found.match(/\[(\w+)\]/)[1] });
await call("reply", { suggestion: Number(made.match(/\d+/)[0]), text: "Kept in mind" });
console.log(await call("list_suggestions"));
console.log("refused:", (await client.callTool({ name: "read_group", arguments: { group: "elsewhere" } })).isError);
await client.close();
