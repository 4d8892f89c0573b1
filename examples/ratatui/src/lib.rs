//! The screens of a small process monitor, drawn with ratatui's own widgets.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout};
use ratatui::style::{Color, Style};
use ratatui::symbols::Marker;
use ratatui::widgets::{
    Axis, Block, Chart, Dataset, Gauge, GraphType, List, ListState, Paragraph, Row, Sparkline,
    Table, Tabs, Wrap,
};

/// What the screens show.
pub struct Monitor {
    processes: Vec<[String; 3]>,
    log: String,
    load: Vec<(f64, f64)>,
    traffic: Vec<u64>,
    /// The highlighted process.
    pub selected: usize,
}

impl Monitor {
    /// The same made-up readings every time.
    pub fn sample() -> Self {
        let process = |n| {
            [
                format!("{}", 1000 + n),
                format!("worker-{n}"),
                format!("{} MiB", n * 37 % 512),
            ]
        };
        let entry = |n| {
            format!(
                "request {n} was served from the cache after the upstream failed to answer in time, and will be retried\n"
            )
        };
        Self {
            processes: (0..200).map(process).collect(),
            log: (0..50).map(entry).collect(),
            load: (0..100)
                .map(|n| (f64::from(n), f64::from(n * 13 % 100)))
                .collect(),
            traffic: (0..80).map(|n| n * 29 % 64).collect(),
            selected: 0,
        }
    }

    /// Every process, in a table.
    pub fn table(&self, frame: &mut Frame) {
        let rows = self
            .processes
            .iter()
            .map(|cells| Row::new(cells.iter().map(String::as_str)));
        let widths = [
            Constraint::Length(6),
            Constraint::Fill(1),
            Constraint::Length(9),
        ];
        let table = Table::new(rows, widths).header(Row::new(["PID", "Name", "Memory"]));
        frame.render_widget(table.block(Block::bordered()), frame.area());
    }

    /// The processes' names, scrolled to the selected one.
    pub fn list(&self, frame: &mut Frame) {
        let names = self.processes.iter().map(|[_, name, _]| name.as_str());
        let list = List::new(names).highlight_symbol("> ");
        let mut state = ListState::default().with_selected(Some(self.selected));
        frame.render_stateful_widget(list, frame.area(), &mut state);
    }

    /// The log, wrapped at words.
    pub fn log(&self, frame: &mut Frame) {
        let log = Paragraph::new(self.log.as_str()).wrap(Wrap { trim: true });
        frame.render_widget(log, frame.area());
    }

    /// Tabs, a chart of the load, a gauge and a sparkline.
    pub fn overview(&self, frame: &mut Frame) {
        let heights = [
            Constraint::Length(1),
            Constraint::Fill(1),
            Constraint::Length(1),
            Constraint::Length(4),
        ];
        let [top, middle, bar, bottom] = Layout::vertical(heights).areas(frame.area());
        let load = Dataset::default()
            .marker(Marker::Braille)
            .graph_type(GraphType::Line)
            .data(&self.load);
        let axis = || Axis::default().bounds([0.0, 100.0]).labels(["0", "100"]);
        let chart = Chart::new(vec![load]).x_axis(axis()).y_axis(axis());
        let gauge = Gauge::default().gauge_style(Style::new().fg(Color::Green));

        frame.render_widget(Tabs::new(["Overview", "Processes", "Log"]), top);
        frame.render_widget(chart, middle);
        frame.render_widget(gauge.percent(42), bar);
        frame.render_widget(Sparkline::default().data(&self.traffic), bottom);
    }
}
