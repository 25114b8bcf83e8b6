/** The version in package.json. A spec holds the two together. */
export const VERSION = '3.0.0';
