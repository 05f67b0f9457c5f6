"""The Textual cockpit. It reads runs and sends requests through `fleet`."""
