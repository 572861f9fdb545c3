const button = document.querySelector("#counter");
let count = 0;
const show = () => (button.textContent = `count is ${count}`);
button.addEventListener("click", () => {
  count++;
  show();
  console.log("clicked");
});
show();
