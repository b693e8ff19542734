/** Prints the engines that are installed, as the host would find them. */

import { ENGINES } from '../native-host/browser/supervision/engines.ts';
import { loadConfig } from '../native-host/clients/config.ts';

const { settings } = loadConfig();
for (const engine of ENGINES) if (engine.find(settings)) console.log(engine.name);
