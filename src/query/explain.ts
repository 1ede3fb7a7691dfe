export { showBoth } from './expect/explain.js';
