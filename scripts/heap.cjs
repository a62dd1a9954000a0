// Slows the growth of V8's heap, which a long run would fill with 200 MiB of garbage. A running process cannot set the
// heap's limits, but it can set how fast they rise.
//
// Compiled code, Node's own too, is valid only under the flags that made it. So the launcher loads this file after
// start-up, and turns the tuning off whenever it reads or writes such code.
const { setFlagsFromString } = require('node:v8');
const { runInNewContext } = require('node:vm');

// A thread that starts later keeps the young space that it starts with, and the usual 1 MiB would slow it.
const TUNED = '--min-semi-space-size=8 --semi-space-growth-factor=1 --heap-growing-percent=50 --expose-gc';
const USUAL = '--min-semi-space-size=0 --semi-space-growth-factor=2 --heap-growing-percent=0 --no-expose-gc';
const tuneHeap = (isOn) => setFlagsFromString(isOn ? TUNED : USUAL);

// A later V8 may lack the flags, and would complain.
if (Number.parseInt(process.versions.v8, 10) <= 14) {
  module.exports = { tuneHeap };
  tuneHeap(true);
  process.prependOnceListener('exit', () => tuneHeap(false));
  // V8 chooses the next limit at each full collection, so one is forced to apply the tuning.
  setTimeout(() => runInNewContext('gc')(), 1000).unref();
}
