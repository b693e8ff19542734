/** Keeps secrets out of screenshots and PDFs. */
import type { RemoteDocument } from '../../browser/extension-link/link.ts';
import { hasCode } from '../../protocol/errors.ts';
import type { TabOperation } from '../operations/tab-operation.ts';

/** Covers each element of the tab that holds or echoes a typed secret, until the result is disposed. */
export async function coverSecrets(operation: TabOperation): Promise<Disposable & { count: number }> {
  const { secrets } = operation.session;
  const docs = secrets.hasTypedSecret ? operation.tab.docs : [];
  const removeCovers = (): void => {
    for (const doc of docs) doc.call('uncoverSecrets').catch(() => {});
  };
  const coverDocumentSecrets = async (doc: RemoteDocument): Promise<number> => {
    const texts = await operation.callPage(doc, 'listShownTexts');
    const indices = secrets
      .mask(texts, operation.mayEcho)
      .flatMap((masked, index) => (masked === texts[index] ? [] : index));
    const count = await operation.callPage(doc, 'coverSecrets', { indices });
    if (count) await operation.callPage(doc, 'painted');
    return count;
  };
  try {
    const counts = await Promise.all(
      docs.map((doc) =>
        coverDocumentSecrets(doc).catch((error) =>
          doc.frame !== 0 && hasCode(error, 'page-changed') ? 0 : Promise.reject(error),
        ),
      ),
    );
    return { count: counts.reduce((sum, count) => sum + count, 0), [Symbol.dispose]: removeCovers };
  } catch (error) {
    removeCovers();
    throw error;
  }
}
