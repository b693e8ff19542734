/**
 * Disables schema compilation, which is faster only over many parses. zod reads this setting when a schema is created,
 * so this module is imported first.
 */
import { z } from 'zod';

z.config({ jitless: true });
