// The incidents that the demo and the screenshot show.
import { recording } from '../test/support/fixtures.ts';
import { markRunning, podsIn, replay } from '../test/support/replay.ts';

export const RECORDINGS = ['poison-mpi-v0.2.2', 'poison-tf-v0.1.0', 'dropped-tf-v0.3.0-applied', 'kubeless-v1.0.2'];

export async function loadScene(api) {
  const namespaces = new Set();
  for (const name of RECORDINGS) {
    // The job with seventeen lost fields would bury the others.
    const objects = recording(name).filter(({ metadata }) => !metadata.name.startsWith('newer-fields'));
    const rename = (namespace) => (name.startsWith('poison-tf') && namespace === 'team-b' ? 'team-c' : namespace);
    for (const { metadata } of await replay(api, objects, rename)) namespaces.add(metadata.namespace);
  }
  for (const namespace of namespaces) {
    for (const pod of await podsIn(api, namespace)) await markRunning(api, pod);
  }
}
