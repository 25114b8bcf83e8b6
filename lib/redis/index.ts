export type { FleetEntry } from './operations';
export type { RedisClient } from './redis-driver';
export { RedisFleet, type RedisFleetOptions } from './redis-fleet';
