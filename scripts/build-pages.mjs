// Bundles the web pages into dist/.
export {};
