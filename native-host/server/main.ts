/**
 * The host process. Its argument is the state directory. The parent process holds the first lease through stdin, so
 * that the host also exits if the parent terminates before connecting.
 */

import { getStatePaths } from '../os/paths.ts';
import { getErrorMessage, ReynardError } from '../protocol/errors.ts';
import { startHost } from './host.ts';

const paths = getStatePaths(process.argv[2]);
const accessKey = process.env.REYNARD_ACCESS_KEY;
// Browsers inherit this environment.
delete process.env.REYNARD_ACCESS_KEY;
process.stderr.on('error', () => {});

startHost(paths, accessKey).then(
  (server) => {
    if (server)
      process.stdin
        .on('close', server.acquireLease())
        .on('error', () => {})
        .resume();
  },
  (error) => {
    const advice = 'It and the temp directory need write access and free space; or choose another stateDir.';
    process.stderr.write(error instanceof ReynardError ? error.message : `${getErrorMessage(error)}. ${advice}`);
    process.exit(1);
  },
);
