// Every constant of the policy, with its reason. Times are milliseconds.

// Opening.

/** The failures that open a quiet circuit, or single out a part. Fewer happen by chance. */
export const MIN_FAILURES = 5;
/** What a success takes off the score, which so climbs only when over two calls in three fail. */
export const SUCCESS_WORTH = 2;
/** A window with fewer successes than this cannot tell a blip from an outage. */
export const QUIET = 20;
/** Failures must go on this much longer than a success takes, or the successes may be on their way. */
export const BLIP = 300;
/** A run of failures is news if the failures of late would bring it about less often than this. */
export const BY_CHANCE = 0.001;
/** A longer run of failures was an outage, and says nothing of how often calls fail between outages. */
export const LONGEST_USUAL_RUN = 10;
/** Beside the ratio rule, the share of the window that lets a busy circuit ride out a short streak. */
export const STREAK_SHARE = 0.03;

// What is normal.

/** How long the usual latency and the rate of calls take to follow a lasting change. */
export const MEMORY = 30_000;
/** The most that one answer counts for, so that a quiet circuit remembers several. */
export const MAX_WEIGHT = 0.1;
/** A delay this short is noise, whatever the usual latency. */
export const JITTER = 100;
/** A pause for garbage collection or a failover is over within this, so no call is overdue sooner. */
export const MIN_PATIENCE = 5000;
/** The patience while the slow answers may all still be on their way. */
export const FIRST_PATIENCE = 60_000;
/** The answers that must have overtaken no call before latency is trusted: the quick ones come first. */
export const ORDERLY_ANSWERS = 3;
/** The longest that slowness is remembered, which is enough for a weekly job. */
export const LONGEST_MEMORY = 8 * 86_400_000;
/** A call that has gone unanswered this long may have been dropped by its runtime, and is let go of. */
export const LONGEST_WATCH = 600_000;
/** A caller that gives up sooner than this was not waiting for a hung dependency. */
export const MIN_WAIT = 500;
/** Answers this close came together, and with no call for this long nothing is known of the present. */
export const MOMENT = 1000;
/** A queue must grow in this many seconds running. Latencies that are only scattered seldom do. */
export const QUEUE_RISES = 4;
/** A shorter queue hurts callers less than a break would. */
export const MIN_QUEUE = 2000;

// Breaks.

/** A shorter break spares the dependency nothing. */
export const MIN_BREAK = 1000;
/** The longest first break, and later one: beyond them a late recovery costs more than any probes. */
export const MAX_FIRST_BREAK = 5000;
export const MAX_BREAK = 15_000;
/** How long a new outage is expected to go on. An older one is expected to add half its age. */
export const NEW_OUTAGE = 8000;
/** What a prompt failure costs, where a lost success or a timeout costs 1. */
export const PROMPT_COST = 0.2;
/** The probes of one outage that may go early. If that many unlike calls fail too, all is down. */
export const EARLY_PROBES = 3;

// Coming back.

/** For how long after a close an opening is a relapse. */
export const PROBATION = 10_000;
/** The successes after a close which show that the dependency was really back, if only for a while. */
export const GOOD_SPELL = 3;
/** The bounds of the time that a circuit stays closed once breaks have stopped helping. */
export const MIN_TOLERANCE = 2000;
export const MAX_TOLERANCE = 60_000;
/** Rate limits are mostly by the second, so a longer run of nothing but failures is not one. */
export const RATE_WINDOW = 1200;
/** Under this many calls a second, failures are not put down to our own load. */
export const LIGHT_LOAD = 2;
/** A limit may be a mistake, so it lapses. Each relapse shows that it was not, and doubles its life. */
export const FIRST_LIMIT_LIFE = 30_000;
export const MAX_LIMIT_LIFE = 300_000;
/** A limit that this many calls in a row have not run into protects nothing. */
export const CALM_CALLS = 30;
/** Bounds a limit that keeps growing. */
export const MAX_LIMIT = 10_000;

// Parts.

/** The patterns of recent failures that are kept. With more, they would merge too late. */
export const MAX_SUSPECTS = 3;
/** The recent successes that a merged pattern must not match. */
export const MAX_WITNESSES = 8;
/** Every call is compared with every part, so this bounds its cost. */
export const MAX_PARTS = 16;
/** A part that nobody calls, or a suspect that does not fail, for this long is forgotten. */
export const PART_LIFE = 60_000;
/** The parts' calls leave the whole's probes to others, but for one in this many: a part may be the first to recover. */
export const PARTS_TURN = 3;
/** A place in a route that has had this many names holds ids. */
export const MAX_NAMES = 32;
/** Bounds the memory of a circuit's routes. Further ones share the latency of their beginning. */
export const MAX_ROUTES = 256;
