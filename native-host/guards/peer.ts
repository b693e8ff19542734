/** Checks whether a loopback TCP connection comes from a process of this user. */
import { readFile } from 'node:fs/promises';
import type { Socket } from 'node:net';
import { endianness } from 'node:os';
import { setImmediate } from 'node:timers/promises';
import ipaddr from 'ipaddr.js';

/** Linux lists the owner of each socket. No other OS exposes that to Node, so there the result is always true. */
export async function isOwnUserConnection(socket: Socket): Promise<boolean> {
  if (process.platform !== 'linux') return true;
  const { remoteAddress, remotePort, localAddress, localPort } = socket;
  if (!remoteAddress || !remotePort || !localAddress || !localPort) return false;
  // An IPv6 socket that connects to an IPv4 address is listed in the second table, with mapped addresses.
  for (const table of ['tcp', 'tcp6'] as const) {
    const endpoints = `${formatEndpoint(remoteAddress, remotePort, table)} ${formatEndpoint(localAddress, localPort, table)}`;
    const rows = await readSocketTable(table);
    // State 01 is ESTABLISHED. A socket that its process has closed is listed with uid 0.
    const uid = new RegExp(`: ${endpoints} 01 \\S+ \\S+ \\S+ +(\\d+) `).exec(rows)?.[1];
    if (uid !== undefined) return Number(uid) === process.geteuid?.();
  }
  return false;
}

const scheduledReads = new Map<string, Promise<string>>();

/** A read scans the kernel's whole hash table, so connections accepted in one event loop iteration share one read. */
function readSocketTable(table: string): Promise<string> {
  return scheduledReads.getOrInsertComputed(table, async () => {
    await setImmediate();
    scheduledReads.delete(table);
    return readFile(`/proc/net/${table}`, 'latin1').catch(() => '');
  });
}

/** The kernel prints an address as 32-bit words in host byte order. */
function formatEndpoint(address: string, port: number, table: 'tcp' | 'tcp6'): string {
  const parsed = ipaddr.process(address);
  const bytes = Buffer.from(
    (table === 'tcp6' && parsed instanceof ipaddr.IPv4 ? parsed.toIPv4MappedAddress() : parsed).toByteArray(),
  );
  if (endianness() === 'LE') bytes.swap32();
  return `${bytes.toString('hex')}:${port.toString(16).padStart(4, '0')}`.toUpperCase();
}
