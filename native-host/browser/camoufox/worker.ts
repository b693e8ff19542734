/** Samples camoufox-js's fingerprint model in a worker thread, so that the model does not stay in the host's memory. */
import { parentPort, workerData } from 'node:worker_threads';
import { generateSample } from './sample.ts';

parentPort?.postMessage(await generateSample(workerData.os, workerData.firefoxVersion));
