// A three.js view that draws only when something changes, to spare the tablet's battery. Axes are east, north, up.
import { CSS2DRenderer, OrbitControls, THREE } from "../three.js";

const FIELD_DEG = 30;
const FROM_SOUTH_EAST = new THREE.Vector3(0.55, -0.8, 0.3).normalize();
const MAX_PIXEL_RATIO = 2;

export class Stage {
  constructor(element) {
    try {
      this.renderer = new THREE.WebGLRenderer({ antialias: true, alpha: true });
    } catch {
      throw new Error("This browser cannot draw in 3D. Switch on WebGL, or download the glTF file.");
    }
    this.renderer.setPixelRatio(Math.min(devicePixelRatio, MAX_PIXEL_RATIO));
    this.labels = new CSS2DRenderer();
    this.labels.domElement.className = "stage-labels";
    element.append(this.renderer.domElement, this.labels.domElement);

    this.scene = new THREE.Scene();
    this.camera = new THREE.PerspectiveCamera(FIELD_DEG);
    this.camera.up.set(0, 0, 1);
    const headlamp = new THREE.DirectionalLight("white", 2.2);
    headlamp.position.set(-0.4, 0.3, 1);
    this.camera.add(headlamp, headlamp.target);
    this.scene.add(this.camera, new THREE.AmbientLight("white", 1.4));

    this.controls = new OrbitControls(this.camera, this.renderer.domElement);
    this.controls.addEventListener("change", () => this.draw());
    this.resizing = new ResizeObserver(() => this.resize(element));
    this.resizing.observe(element);
    this.resize(element);
  }

  /** Show this in place of what was there, from the side that the person had turned to. */
  show(model) {
    const direction = this.model ? this.camera.position.clone().sub(this.controls.target).normalize() : FROM_SOUTH_EAST;
    this.clear();
    this.scene.add((this.model = model));
    const { center, radius } = new THREE.Box3().setFromObject(model).getBoundingSphere(new THREE.Sphere());
    const distance = radius / Math.sin(THREE.MathUtils.degToRad(FIELD_DEG / 2));
    Object.assign(this.camera, { near: distance / 200, far: distance * 20 }).updateProjectionMatrix();
    this.camera.position.copy(center).addScaledVector(direction, distance);
    this.controls.target.copy(center);
    this.controls.maxDistance = distance * 5;
    this.controls.update();
    this.draw();
  }

  /** Add to what is shown, and leave the view where the person has put it. */
  add(parts) {
    this.model.add(...parts);
    this.draw();
  }

  dispose() {
    cancelAnimationFrame(this.frame);
    this.resizing.disconnect();
    this.controls.dispose();
    this.clear();
    this.renderer.dispose();
  }

  clear() {
    this.model?.removeFromParent().traverse((part) => {
      part.element?.remove();
      for (const held of [part.geometry, part.material?.map, part.material]) held?.dispose();
    });
  }

  resize({ clientWidth: width, clientHeight: height }) {
    for (const renderer of [this.renderer, this.labels]) renderer.setSize(width, height);
    this.camera.aspect = width / Math.max(height, 1);
    this.camera.updateProjectionMatrix();
    this.draw();
  }

  /** Once for each frame of the screen, however many things have changed. */
  draw() {
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => this.render());
  }

  render() {
    for (const renderer of [this.renderer, this.labels]) renderer.render(this.scene, this.camera);
    hideCrowded([...this.labels.domElement.querySelectorAll(".hole-name")]);
  }
}

/** A name that would land on an earlier one is hidden. */
function hideCrowded(names) {
  const boxes = names.map((name) => name.getBoundingClientRect());
  const taken = [];
  boxes.forEach((box, index) => {
    const free = taken.every(
      ({ left, right, top, bottom }) => box.left > right || box.right < left || box.top > bottom || box.bottom < top,
    );
    if (free) taken.push(box);
    names[index].style.visibility = free ? "" : "hidden";
  });
}
