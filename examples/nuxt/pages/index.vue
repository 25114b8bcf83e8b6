<script setup lang="ts">
const { data, error } = await useFetch('/api/stock');
</script>

<template>
  <p v-if="data">{{ data.inStock }} in stock</p>
  <p v-else>Stock is unknown for now ({{ error?.statusCode }})</p>
</template>
