// internal/bundle loads a stylesheet as its text, for a document or a shadow root to adopt.
declare module '*.css' {
  const text: string;
  export default text;
}
