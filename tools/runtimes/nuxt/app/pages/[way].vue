<script setup lang="ts">
import { upstream } from '../upstream';

const { params, query } = useRoute();
const url = upstream(query.port);
const ways = {
  useFetch: () => useFetch<unknown>(url),
  useAsyncData: () => useAsyncData(() => $fetch<unknown>(url)),
  useRequestFetch: () => useAsyncData(() => useRequestFetch()<unknown>(url)),
  ownRoute: () => useFetch<unknown>('/api/call/fetch', { query: { port: query.port } }),
  bare: async () => ({ data: ref(await $fetch<unknown>(url)), error: ref() }),
};
const { data, error } = await ways[params.way as keyof typeof ways]();
if (error.value && 'rethrow' in query) throw error.value;
</script>

<template>
  <p>{{ error ? `Rendered with error ${error.statusCode}` : data }}</p>
</template>
