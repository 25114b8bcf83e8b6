export default defineEventHandler((event) => {
  clock.advance(Number(getQuery(event).ms));
  return 'done';
});
