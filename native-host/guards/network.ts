/** A session's only network access. It validates an IP address when connecting, and connects to that same address. */
import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { connect, isIP, type Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import ipaddr from 'ipaddr.js';
import { getErrorMessage, ReynardError } from '../protocol/errors.ts';
import type { Settings } from '../protocol/settings.ts';
import { keepNewest } from '../runtime/keep-newest.ts';
import {
  type Endpoint,
  formatAuthority,
  getEndpoint,
  isLoopbackHost,
  isPrivateHost,
  isPublicAddress,
  matchesEntry,
} from './addresses.ts';

export type NetworkPolicy = Pick<Settings, 'allowPrivateHosts' | 'allowHosts' | 'proxy' | 'noProxy'>;
export type Resolver = (host: string) => Promise<LookupAddress[]>;

const LOOPBACK: LookupAddress[] = [
  { address: '127.0.0.1', family: 4 },
  { address: '::1', family: 6 },
];
const MAX_RECORDED_FAILURES = 200;

export class PrivateHostError extends ReynardError {
  readonly host: string;

  constructor(endpoint: Endpoint) {
    const authority = formatAuthority(endpoint);
    super(
      'private-host-blocked',
      `Reynard refused ${authority}, a private or local host. The operator can allow it with the allowHosts setting (--allow-hosts ${authority}) or allowPrivateHosts.`,
    );
    this.host = authority.slice(0, authority.lastIndexOf(':'));
  }
}

export class NetworkGuard {
  readonly #policy: NetworkPolicy;
  readonly #resolve: Resolver;
  readonly #grants = new Set<{ entry: string }>();
  readonly #failures = new Map<string, ReynardError>();
  readonly #openSockets = new Map<Duplex, Endpoint>();
  /** When each open socket last received data, in epoch milliseconds. */
  readonly #readTimes = new WeakMap<Duplex, number>();
  /** The latest such time of each authority's closed sockets. */
  readonly #closedReadTimes = new Map<string, number>();

  constructor(policy: NetworkPolicy, resolve: Resolver = (host) => lookup(host, { all: true, order: 'ipv4first' })) {
    this.#policy = policy;
    this.#resolve = resolve;
  }

  /** Allows `entry` (`host` or `host:port`) until the returned function is called, which closes its connections. */
  allow(entry: string): () => void {
    const grant = { entry };
    this.#grants.add(grant);
    return () => {
      this.#grants.delete(grant);
      for (const [socket, endpoint] of this.#openSockets)
        if (matchesEntry(entry, endpoint) && !this.#isAllowed(endpoint)) socket.destroy();
    };
  }

  /** Closes the open connections to `endpoint`, as a network failure would. */
  disconnect(endpoint: Endpoint): void {
    for (const [socket, socketEndpoint] of this.#openSockets)
      if (formatAuthority(socketEndpoint) === formatAuthority(endpoint))
        socket.destroy(new Error('Disconnected by Reynard'));
  }

  /** Whether connections to `endpoint` have received data since `time`, and all of those have closed. */
  hasTransferEnded(endpoint: Endpoint, time: number): boolean {
    const authority = formatAuthority(endpoint);
    const isActive = ([socket, socketEndpoint]: [Duplex, Endpoint]): boolean =>
      formatAuthority(socketEndpoint) === authority && (this.#readTimes.get(socket) ?? 0) >= time;
    return (this.#closedReadTimes.get(authority) ?? 0) >= time && ![...this.#openSockets].some(isActive);
  }

  /** Throws for a disallowed private IP address or local name. Other names are checked after DNS resolution. */
  check(endpoint: Endpoint): void {
    if (isPrivateHost(endpoint.host) && !this.#isAllowed(endpoint)) throw new PrivateHostError(endpoint);
  }

  /** The error of the latest connection to the host of `url`, if any. Browsers get only a generic proxy failure. */
  failureOf(url: string): ReynardError | undefined {
    const parsed = URL.parse(url);
    return parsed ? this.#failures.get(formatAuthority(getEndpoint(parsed))) : undefined;
  }

  async connect(endpoint: Endpoint): Promise<Duplex> {
    const authority = formatAuthority(endpoint);
    try {
      const socket = await this.#dial(endpoint);
      this.#failures.delete(authority);
      this.#openSockets.set(socket, endpoint);
      // A `data` listener would start the flow before the caller reads.
      socket.once('resume', () => socket.on('data', () => this.#readTimes.set(socket, Date.now())));
      return socket.on('close', () => {
        this.#openSockets.delete(socket);
        const readTime = Math.max(this.#readTimes.get(socket) ?? 0, this.#closedReadTimes.get(authority) ?? 0);
        keepNewest(this.#closedReadTimes.set(authority, readTime), MAX_RECORDED_FAILURES);
      });
    } catch (error) {
      const failure = toConnectionError(error, endpoint);
      this.#failures.set(authority, failure);
      keepNewest(this.#failures, MAX_RECORDED_FAILURES);
      throw failure;
    }
  }

  async #dial(endpoint: Endpoint): Promise<Duplex> {
    this.check(endpoint);
    const { host, port } = endpoint;
    const { proxy, noProxy } = this.#policy;
    if (proxy && !isLoopbackHost(host) && !noProxy.some((entry) => matchesNoProxyEntry(entry, endpoint))) {
      return (await import('./upstream.ts')).openTunnel(new URL(proxy), endpoint);
    }
    const addresses = isIP(host)
      ? [{ address: host, family: isIP(host) }]
      : isLoopbackHost(host)
        ? LOOPBACK
        : await this.#resolve(host);
    const allowedAddresses = this.#isAllowed(endpoint)
      ? addresses
      : addresses.filter(({ address }) => isPublicAddress(address) || this.#isAllowed({ host: address, port }));
    if (!allowedAddresses.length) throw new PrivateHostError(endpoint);
    const socket: Socket = connect({
      host,
      port,
      noDelay: true,
      autoSelectFamily: true,
      // Node aborts an attempt when it starts the next, by default before a high-latency server can respond.
      autoSelectFamilyAttemptTimeout: 3000,
      lookup: (_host, _options, done) => done(null, allowedAddresses),
    });
    await once(socket, 'connect');
    return socket;
  }

  #isAllowed(endpoint: Endpoint): boolean {
    const entries = [...this.#policy.allowHosts, ...[...this.#grants].map(({ entry }) => entry)];
    return this.#policy.allowPrivateHosts || entries.some((entry) => matchesEntry(entry, endpoint));
  }
}

/** Matches a NO_PROXY `entry` as curl does: `*`, a domain with its subdomains, or a CIDR range. */
function matchesNoProxyEntry(entry: string, endpoint: Endpoint): boolean {
  if (!ipaddr.isValidCIDR(entry)) return entry === '*' || matchesEntry(entry.replace(/^\*?\./, ''), endpoint, true);
  const range = ipaddr.parseCIDR(entry);
  const address = isIP(endpoint.host) ? ipaddr.parse(endpoint.host) : undefined;
  return address?.kind() === range[0].kind() && address.match(range);
}

function toConnectionError(error: unknown, endpoint: Endpoint): ReynardError {
  if (error instanceof ReynardError) return error;
  const { code, syscall } = error as NodeJS.ErrnoException;
  if (syscall === 'getaddrinfo') {
    return new ReynardError(
      'dns-failed',
      `The name ${endpoint.host} did not resolve (${code}). Check its spelling and the network.`,
    );
  }
  return new ReynardError(
    'network',
    `Could not connect to ${formatAuthority(endpoint)} (${code ?? getErrorMessage(error)}). Check that the server is running.`,
  );
}
