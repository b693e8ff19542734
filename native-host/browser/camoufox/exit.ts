/** Geolocates the exit IP address of the operator's proxy, so that Camoufox can report that location. */
import { rm } from 'node:fs/promises';
import { isIP } from 'node:net';
import type { CityResponse } from 'maxmind';
import { fetchWithGuard } from '../../guards/fetch.ts';
import { NetworkGuard } from '../../guards/network.ts';
import { getErrorMessage } from '../../protocol/errors.ts';
import type { InstallJob } from './downloads.ts';
import { ensureComponent, GEOIP } from './install.ts';

/** Each service responds with the client's IP address. */
const IP_ECHO_URLS = ['https://api.ipify.org/', 'http://checkip.amazonaws.com/'];
const ECHO_TIMEOUT_MS = 5000;

/** Camoufox's properties for the exit location. camoufox-js would pick one of the country's languages at random. */
export async function getExitProperties(job: InstallJob): Promise<Record<string, string | number>> {
  const database = await ensureComponent(GEOIP, job);
  const address = await getExitAddress(job);
  const { default: maxmind } = await import('maxmind');
  const reader = await maxmind.open<CityResponse>(database).catch(async () => {
    await rm(database);
    throw new Error(`${database} was damaged, and will be fetched again`);
  });
  const { country, location } = reader.get(address) ?? {};
  if (!country || !location?.time_zone) throw new Error(`the GeoIP database does not place ${address}`);
  return {
    timezone: location.time_zone,
    'locale:language': new Intl.Locale('und', { region: country.iso_code }).maximize().language,
    'locale:region': country.iso_code,
    'geolocation:latitude': location.latitude,
    'geolocation:longitude': location.longitude,
    [`webrtc:ipv${isIP(address)}`]: address,
  };
}

/** Queries through the same upstream proxy as pages. The browser's proxy is the loopback filter, not the exit. */
async function getExitAddress({ settings, signal }: InstallJob): Promise<string> {
  const guard = new NetworkGuard({ ...settings, allowHosts: [], allowPrivateHosts: false });
  let problem = 'no service told its address';
  for (const echoUrl of IP_ECHO_URLS) {
    try {
      const { body } = await fetchWithGuard(guard, new URL(echoUrl), {
        signal,
        maxBytes: 1000,
        timeoutMs: ECHO_TIMEOUT_MS,
      });
      const address = body.toString().trim();
      if (isIP(address)) return address;
    } catch (error) {
      problem = getErrorMessage(error);
    }
  }
  throw new Error(problem);
}
