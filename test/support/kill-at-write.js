// Preloaded into every pipeline process. Appends one byte to WRITE_COUNTER_PATH per file system write, and sends
// SIGKILL to the process group at write number KILL_AT_WRITE.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';

const { WRITE_COUNTER_PATH, KILL_AT_WRITE } = process.env;
const { openSync, writeSync, fstatSync, writeFileSync } = fs;
const counterDescriptor = openSync(WRITE_COUNTER_PATH, 'a');

for (const methodName of ['writeFileSync', 'appendFileSync', 'renameSync', 'rmSync', 'truncateSync']) {
  const originalMethod = fs[methodName];
  fs[methodName] = (target, ...args) => {
    writeSync(counterDescriptor, '.');
    if (fstatSync(counterDescriptor).size === Number(KILL_AT_WRITE)) {
      if (methodName === 'writeFileSync') writeFileSync(target, args[0].slice(0, args[0].length / 2), args[1]);
      process.kill(0, 'SIGKILL');
    }
    return originalMethod(target, ...args);
  };
}
syncBuiltinESMExports();
