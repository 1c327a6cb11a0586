// Reads a JSON array of events on stdin, and prints what nostr-tools makes of each.
import { json } from "node:stream/consumers";
import { nip10, verifyEvent } from "nostr-tools";

const readings = (await json(process.stdin)).map((event) => {
  const thread = nip10.parse(event);
  return {
    kind: event.kind,
    content: event.content,
    valid: verifyEvent(event),
    root: thread.root?.id,
    parent: thread.reply?.id,
    notified: thread.profiles.map((profile) => profile.pubkey),
  };
});
console.log(JSON.stringify(readings));
