// Runs tests while periodically suspending their processes, as under CPU contention, to find timing-dependent tests.
// Usage: npm run stalls -- [arguments for vitest], with STALL_MS (400) and STALL_EVERY_MS (1000).
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { readProcFile } from '../fixtures/proc-file.ts';
import { findMarkedProcesses, sleep } from './measure.ts';
import { createSeededRandom } from './seeded.ts';

const { STALL_MS = 400, STALL_EVERY_MS = 1000 } = process.env;
const marker = randomUUID();
const random = createSeededRandom(marker);
const vitestProcess = spawn('vitest', ['run', ...process.argv.slice(2)], {
  env: { ...process.env, STALL_MARK: marker },
  stdio: 'inherit',
});

/** Returns the CPU time of `pid` in clock ticks, or 0 if a test has stopped the process, so that it stays stopped. */
function getCpuTicks(pid) {
  const fields = readProcFile(pid, 'stat').split(') ').at(-1).split(' ');
  return fields[0] === 'T' ? 0 : Number(fields[11]) + Number(fields[12]);
}

// The loop ends with the tests, so that no process is left stopped.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => vitestProcess.kill(signal));

while (vitestProcess.exitCode === null && !vitestProcess.signalCode) {
  try {
    const cpuSamples = findMarkedProcesses(marker).map(({ pid }) => ({ pid, ticks: getCpuTicks(pid) }));
    await sleep(Number(STALL_EVERY_MS) - Number(STALL_MS));
    const { pid } = random.pick(cpuSamples.filter((sample) => getCpuTicks(sample.pid) > sample.ticks));
    process.kill(pid, 'SIGSTOP');
    await sleep(Number(STALL_MS));
    process.kill(pid, 'SIGCONT');
  } catch {
    await sleep(10);
  }
}
process.exitCode = vitestProcess.exitCode ?? 1;
