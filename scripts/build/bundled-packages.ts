/** Records which packages the bundles contain, for `third-party.ts`. */

export const bundledPackageDirectories = new Set<string>();

/** A plugin for both tsdown and Vite. */
export const recordPackagesPlugin = {
  name: 'record-bundled-packages',
  renderChunk(_code: string, { moduleIds }: { moduleIds: string[] }): null {
    for (const id of moduleIds) {
      const directory = /node_modules\/(?:.*node_modules\/)?(?:@[^/]+\/)?[^/]+/.exec(id.replaceAll('\\', '/'))?.[0];
      if (directory) bundledPackageDirectories.add(directory);
    }
    return null;
  },
};
