export default defineEventHandler(async (event): Promise<unknown> => {
  const failures = [];
  for (let i = 0; i < 10; i++) {
    failures.push(await $fetch('/api/own?fail').catch((error) => error.data.data));
  }
  return { failures, plain: await $fetch('/api/own'), bound: await event.$fetch('/api/own') };
});
