// A process that holds one Member, and runs the methods that its parent asks for.
const options = JSON.parse(process.argv[2]);

if (options.skew) {
  const { skew } = options;
  const monotonic = performance.now.bind(performance);
  performance.now = () => monotonic() + Math.abs(skew);
  globalThis.Date = class extends Date {
    constructor(...args) {
      super(...(args.length > 0 ? args : [Date.now()]));
    }

    static now() {
      return super.now() + skew;
    }
  };
}

const { Member } = require('./member.cjs');

const tell = (message) => process.connected && process.send(message);
const member = new Member(options, (event) => tell({ event }));

process.on('message', async ({ id, method, args }) => {
  tell({ id, result: await member[method](...args) });
});
// Nothing calls `process.exit`: the process ends only if the fleet leaves nothing running.
process.on('disconnect', () => member.stop());
