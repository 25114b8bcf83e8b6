import type { Family } from '../finding';

/** ioredis's class for a server's reply, then node-redis's. */
const REPLIES = /^(?:ReplyError|SimpleError|(?:Multi)?ErrorReply|WatchError)$/;

/** A reply's first word is its code. `BUSYGROUP` and `BUSYKEY` are answers. */
const TROUBLE =
  /^(?:OOM|LOADING|READONLY|BUSY|MISCONF|(?:CLUSTER|MASTER)DOWN|TRYAGAIN|NOREPLICAS|ERR max)\b/;

/** Replies of a Redis server. */
export const redis: Family = (_, { kind, message }) => {
  if (!REPLIES.test(kind)) return undefined;
  return TROUBLE.test(message) ? 'trouble' : 'answer';
};
