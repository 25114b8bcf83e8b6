// Nothing here knows of the breaker. While the inventory is down, this route answers 503 at once.
export default defineEventHandler((event) => {
  const { inventoryUrl } = useRuntimeConfig(event);
  return $fetch<{ inStock: number }>(`${inventoryUrl}/stock`);
});
