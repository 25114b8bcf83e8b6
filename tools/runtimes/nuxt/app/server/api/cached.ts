import { upstream } from '../../upstream';

// A cached route gets an event of its own, with its own `$fetch`.
export default defineCachedEventHandler((event): Promise<unknown> => {
  return event.$fetch<unknown>(upstream(getQuery(event).port));
});
