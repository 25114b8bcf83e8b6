export default defineEventHandler(
  async () => (await reader.collect()).resourceMetrics.scopeMetrics,
);
