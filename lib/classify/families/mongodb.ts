import type { Family } from '../finding';

/** MaxTimeMSExpired, NetworkTimeout and ExceededTimeLimit. */
const TIMEOUTS = [50, 89, 262];

/** The codes of bad queries are too many to list, so these are the others. */
const TROUBLE = [
  ...[1, 8, 146, 14031], // Internal errors, memory and disk
  ...[6, 7, 9001], // The network between members
  ...[24, 64, 133, 134], // Locks, and concerns that too few members can meet
  ...[91, 189, 10107, 11600, 11602, 13435, 13436], // Shutdowns and elections
  ...[462, 8000, 16500], // The limits of MongoDB, Atlas and Cosmos DB
];

/** Replies of a MongoDB server, through its driver or Mongoose. */
export const mongodb: Family = ({ code }, { kind }) => {
  if (typeof code !== 'number' || !/^Mongo(?:Server|BulkWrite)Error$/.test(kind)) return undefined;
  if (TIMEOUTS.includes(code)) return 'timeout';
  return TROUBLE.includes(code) ? 'trouble' : 'answer';
};
