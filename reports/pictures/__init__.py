"""Small SVG pictures. They take colours and fonts from the page's style sheet, so one serves light, dark and print."""
