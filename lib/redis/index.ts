export type { FleetEntry } from './operator';
export type { RedisClient } from './redis-driver';
export { RedisFleet, type RedisFleetOptions } from './redis-fleet';
