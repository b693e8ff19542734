/** The Camoufox release that Reynard installs, and the builds that it supports. */
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { getErrorMessage } from '../../protocol/errors.ts';
import { getInstallDirectory, getResourceDirectory } from './paths.ts';

/** The project has been named Camoucat since beta.45. */
export const REPOSITORY = 'daijro/camoucat';
export const PINNED_VERSION = '159.0-beta.48';

/** Earlier builds reinstall add-ons per window, cannot navigate back, and crash workers with a per-context identity. */
const MIN_BETA = 32;
/** The upstream version number of the environment variables and Juggler commands that a build accepts. */
const LAUNCH_INTERFACE = 1;

const SYSTEM_NAMES: Record<string, string> = { linux: 'lin', darwin: 'mac', win32: 'win' };
const ARCHITECTURE_NAMES: Record<string, string> = { x64: 'x86_64', ia32: 'i686' };

export interface Build {
  executable: string;
  resourceDirectory: string;
  /** Such as `159.0-beta.48`. */
  version: string;
  /** The configuration keys that this build reads. */
  properties: Set<string>;
}

/** The name of the pinned release's archive for this machine. */
export function getArchiveName(): string {
  const { platform, arch } = process;
  return `camoucat-${PINNED_VERSION}-${SYSTEM_NAMES[platform] ?? platform}.${ARCHITECTURE_NAMES[arch] ?? arch}.zip`;
}

/** Reads a build's metadata. Throws if the build is incomplete, too old or has another launch interface. */
export function readBuild(executable: string): Build {
  const resourceDirectory = getResourceDirectory(executable);
  const throwBuildError = (problem: string): never => {
    throw new Error(`${resourceDirectory} ${problem}`);
  };
  let metadata: ReturnType<typeof readMetadata>;
  try {
    metadata = readMetadata(executable);
  } catch (error) {
    return throwBuildError(`is not a complete Camoufox (${getErrorMessage(error)})`);
  }
  const { version, properties, launchInterface } = metadata;
  if (/-alpha\./.test(version) || Number(/-beta\.(\d+)/.exec(version)?.[1]) < MIN_BETA)
    throwBuildError(
      `holds Camoufox ${version}, and Reynard needs beta.${MIN_BETA} or later, such as ${PINNED_VERSION}`,
    );
  if (launchInterface !== LAUNCH_INTERFACE)
    throwBuildError(
      `holds Camoufox ${version} with launch interface ${launchInterface}, and Reynard needs interface ${LAUNCH_INTERFACE}, as in ${PINNED_VERSION}`,
    );
  return { executable, resourceDirectory, version, properties };
}

function readMetadata(executable: string): Pick<Build, 'version' | 'properties'> & { launchInterface: number } {
  const readResource = (name: string): string => readFileSync(join(getResourceDirectory(executable), name), 'utf8');
  const entries: { property: string; removed?: string }[] = JSON.parse(readResource('properties.json'));
  const version = /^Version=(\d\S*)/m.exec(readResource('application.ini'))?.[1];
  if (!version) throw new Error('application.ini has no Version');
  // Only the official launchers record the interface. A build without the record has interface 1.
  const record = join(getInstallDirectory(executable), 'version.json');
  const launchInterface = existsSync(record) ? JSON.parse(readFileSync(record, 'utf8')).interface : undefined;
  return {
    version,
    properties: new Set(entries.filter(({ removed }) => !removed).map(({ property }) => property)),
    launchInterface: Number(launchInterface ?? 1),
  };
}
