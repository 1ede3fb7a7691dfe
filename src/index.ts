export * from './formats/api.js';
export * from './harness/api.js';
export * from './query/api.js';
