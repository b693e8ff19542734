/** The program that a browser spawns for native messaging. It forwards bytes, and exits when either side closes. */
import { statSync } from 'node:fs';
import { connect } from 'node:net';

// Browsers append their own arguments, so unless the first is --socket, the path comes from REYNARD_RELAY_SOCKET.
const [, , flag, socketArgument] = process.argv;
const socket = (flag === '--socket' ? socketArgument : process.env.REYNARD_RELAY_SOCKET) ?? '';
// The socket of a state directory with a long path is in /tmp, where another user could listen first.
if (process.getuid && statSync(socket, { throwIfNoEntry: false })?.uid !== process.getuid()) process.exit(1);
const host = connect(socket);
process.stdin.pipe(host).pipe(process.stdout);
process.stdin.on('end', () => process.exit());
host.on('error', () => process.exit(1)).on('close', () => process.exit());
