export default defineEventHandler((event) => {
  if ('fail' in getQuery(event)) throw createError({ statusCode: 500, data: 'own' });
  return { cookie: getHeader(event, 'cookie') };
});
