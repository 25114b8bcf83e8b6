// Preloaded into a child process: its monotonic clock moves only by the milliseconds it is sent.
let now = 0;
performance.now = () => now;

process.on('message', (ms) => {
  now += ms;
  process.send(now);
});
process.on('disconnect', () => process.exit());
