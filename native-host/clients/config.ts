/** Merges the operator's settings from a file, the environment and flags, in increasing order of precedence. */
import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { getErrorMessage, ReynardError } from '../protocol/errors.ts';
import { type BridgeConfig, parseSettings, type Settings } from '../protocol/settings.ts';

export interface Config {
  /** With defaults filled in. */
  settings: Settings;
  /** Only the settings that the operator set explicitly. */
  given: BridgeConfig;
}

export interface ConfigSources {
  /** Flags, a harness's config row, or a program's own values. */
  values?: Record<string, unknown>;
  file?: string;
  env?: NodeJS.ProcessEnv;
}

const PATH_SETTINGS = [
  'stateDir',
  'nodePath',
  'camoufoxPath',
  'chromiumPath',
  'firefoxPath',
  'ytDlpPath',
  'addons',
  'fileRoots',
  'downloadDir',
  'secrets',
  'callLogDir',
] as const;
const ENV_PREFIX = 'REYNARD_';
/** REYNARD_ environment variables that are not settings. */
const NON_SETTING_VARIABLES = /^REYNARD_(CONFIG|SESSION|TOKEN|RELAY_SOCKET)$/;
/** In order of precedence. The first that is set applies to every scheme, so that no request bypasses the proxy. */
const PROXY_VARIABLES = ['HTTPS_PROXY', 'https_proxy', 'ALL_PROXY', 'all_proxy', 'HTTP_PROXY', 'http_proxy'];

export function loadConfig({ values = {}, env = process.env, file = env.REYNARD_CONFIG }: ConfigSources = {}): Config {
  const given = {
    ...(file ? parseSource(readSettingsFile(file), dirname(file), `In ${file}: `) : {}),
    ...parseSource(readEnvironmentSettings(env), '.', `In the ${ENV_PREFIX} variables: `),
    ...parseSource(values, '.', ''),
  };
  const proxyVariable = PROXY_VARIABLES.find((name) => env[name]);
  if (proxyVariable && !given.proxy) {
    const upstream = String(env[proxyVariable]);
    // The SOCKS 4 client always sends host names, as SOCKS 4a does.
    const proxy = upstream.includes('://') ? upstream.replace(/^socks4a:/i, 'socks4:') : `http://${upstream}`;
    const noProxy = given.noProxy ?? (env.NO_PROXY || env.no_proxy);
    Object.assign(given, parseSource({ proxy, noProxy }, '.', `In ${proxyVariable}: `));
  }
  return { settings: parseSettings(given), given };
}

/** Validates `source`, and resolves its relative paths against `baseDirectory`. */
function parseSource(source: Record<string, unknown>, baseDirectory: string, errorPrefix: string): BridgeConfig {
  const keys = Object.keys(source).filter((key) => source[key] !== undefined && source[key] !== null);
  if (!keys.length) return {};
  let parsed: Record<string, unknown>;
  try {
    parsed = parseSettings(Object.fromEntries(keys.map((key) => [key, source[key]])));
  } catch (error) {
    throw new ReynardError('bad-arguments', errorPrefix + getErrorMessage(error));
  }
  const resolvePath = (path: string): string =>
    /^~([/\\]|$)/.test(path) ? join(homedir(), path.slice(1)) : resolve(baseDirectory, path);
  for (const key of PATH_SETTINGS) {
    const value = parsed[key] as string | string[] | undefined;
    if (value) parsed[key] = Array.isArray(value) ? value.map(resolvePath) : resolvePath(value);
  }
  return Object.fromEntries(keys.map((key) => [key, parsed[key]]));
}

function readEnvironmentSettings(env: NodeJS.ProcessEnv): Record<string, unknown> {
  const variables = Object.entries(env).filter(
    ([name, value]) => name.startsWith(ENV_PREFIX) && value && !NON_SETTING_VARIABLES.test(name),
  );
  const toSettingName = (name: string): string =>
    name
      .slice(ENV_PREFIX.length)
      .toLowerCase()
      .replace(/_(.)/g, (_match, letter: string) => letter.toUpperCase());
  return Object.fromEntries(variables.map(([name, value]) => [toSettingName(name), value]));
}

function readSettingsFile(path: string): Record<string, unknown> {
  try {
    const parsed = JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(path)));
    if (parsed?.constructor !== Object) throw new Error('not a JSON object');
    return parsed;
  } catch (error) {
    throw new ReynardError('bad-arguments', `Cannot read ${path} as UTF-8 JSON: ${getErrorMessage(error)}.`);
  }
}
