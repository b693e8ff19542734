import { setImmediate } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect, test } from 'vitest';
import { ReynardError } from '../../native-host/protocol/errors.ts';

test('an error that is remembered does not keep alive the object that made it', async () => {
  class Tab {
    end() {
      return new ReynardError('tab-not-found', 'Closed.');
    }
  }
  const tab = new WeakRef(new Tab());
  const error = tab.deref().end();
  await setImmediate();
  setFlagsFromString('--expose-gc');
  runInNewContext('gc')();
  expect(tab.deref()).toBeUndefined();
  expect(error.stack).toContain('Tab.end');
});
