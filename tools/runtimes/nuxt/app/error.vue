<script setup lang="ts">
defineProps<{ error: { statusCode: number; message: string } }>();
</script>

<template>
  <p>Own error page: {{ error.statusCode }} {{ error.message }}</p>
</template>
