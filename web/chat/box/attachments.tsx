import { useEffect, useRef } from 'react';

const MAX_IMAGES = 20;
/** As base64, this much fits into the largest request that the server takes. */
const MAX_TOTAL_MIB = 11;
const IMAGE_TYPES = ['image/png', 'image/jpeg', 'image/gif', 'image/webp'];
/** Twice the size on the page, for a sharp screen. */
const THUMBNAIL_PIXELS = 128;

/** Throws unless one message can carry all of these files. */
export function checkImages(files: File[]): void {
  // The browser goes by a file's ending. Where that says nothing, the server decides by the content.
  const other = files.find(({ type }) => type !== '' && !IMAGE_TYPES.includes(type));
  if (other) {
    throw new Error(`${other.name} is no PNG, JPEG, GIF or WebP image. Name a file of the workspace with @ instead.`);
  }
  if (files.length > MAX_IMAGES) throw new Error(`A message can have up to ${MAX_IMAGES} images.`);
  if (files.reduce((sum, { size }) => sum + size, 0) > MAX_TOTAL_MIB * 2 ** 20) {
    throw new Error(`The images of one message can have up to ${MAX_TOTAL_MIB} MiB.`);
  }
}

/** Takes the files that are dropped anywhere on the page, which the browser would otherwise open in its place. */
export function useDroppedFiles(onFiles: (files: File[]) => void): void {
  useEffect(() => {
    function onDrag(event: DragEvent): void {
      if (!event.dataTransfer?.types.includes('Files')) return;
      event.preventDefault();
      if (event.type === 'drop') onFiles([...event.dataTransfer.files]);
    }
    const ended = new AbortController();
    addEventListener('dragover', onDrag, { signal: ended.signal });
    addEventListener('drop', onDrag, { signal: ended.signal });
    return () => ended.abort();
  }, [onFiles]);
}

export function AttachButton({ onFiles }: { onFiles(files: File[]): void }) {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <button type="button" className="attach" title="Attach an image" onClick={() => input.current?.click()}>
        Attach
      </button>
      <input
        ref={input}
        type="file"
        hidden
        multiple
        accept={IMAGE_TYPES.join()}
        onChange={({ target }) => {
          onFiles([...(target.files ?? [])]);
          // Otherwise the same file could not be picked again.
          target.value = '';
        }}
      />
    </>
  );
}

/** The images that will go with the message. */
export function Attachments({ images, onRemove }: { images: File[]; onRemove(index: number): void }) {
  if (images.length === 0) return null;
  return (
    <ul className="attachments" aria-label="Attached images">
      {images.map((file, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: pasted images all have one name.
        <li key={index}>
          <Thumbnail file={file} />
          <button type="button" aria-label={`Remove ${file.name}`} onClick={() => onRemove(index)}>
            ×
          </button>
        </li>
      ))}
    </ul>
  );
}

/** It is drawn on a canvas, because the content security policy lets an `img` show only what the server has. */
function Thumbnail({ file }: { file: File }) {
  const canvas = useRef<HTMLCanvasElement>(null);

  useEffect(() => {
    const context = canvas.current?.getContext('2d');
    context?.reset();
    createImageBitmap(file).then(
      (image) => {
        const side = Math.min(image.width, image.height);
        const left = (image.width - side) / 2;
        const top = (image.height - side) / 2;
        context?.drawImage(image, left, top, side, side, 0, 0, THUMBNAIL_PIXELS, THUMBNAIL_PIXELS);
        image.close();
      },
      // The server says what is wrong with a damaged image, once it is sent.
      () => {},
    );
  }, [file]);

  return (
    <canvas
      ref={canvas}
      role="img"
      aria-label={file.name}
      title={file.name}
      width={THUMBNAIL_PIXELS}
      height={THUMBNAIL_PIXELS}
    />
  );
}
