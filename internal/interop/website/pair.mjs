// Presses Connect for a link, with the website's NIP-46 provider. Prints "connected", and serves until stdin closes.
// Arguments: the link, the owner's secret key, and how many milliseconds this clock is ahead.
import { RelayPool } from "applesauce-relay";
import { NostrConnectProvider, PrivateKeySigner } from "applesauce-signers";
import { parseNostrConnectURI } from "applesauce-signers/helpers";
import WebSocket from "ws";

const [link, ownerSecret, skew] = process.argv.slice(2);
globalThis.WebSocket = WebSocket;
const realNow = Date.now;
Date.now = () => realNow() + Number(skew);

const uri = decodeURIComponent(new URL(link).hash.slice(1));
const { client, relays } = parseNostrConnectURI(uri);
const provider = new NostrConnectProvider({
  relays,
  pool: new RelayPool(),
  upstream: PrivateKeySigner.fromKey(ownerSecret),
  onConnect: (key) => key === client.toLowerCase(),
});
await provider.start(uri);
console.log("connected");
process.stdin.on("end", () => process.exit()).resume();
