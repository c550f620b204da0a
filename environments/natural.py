"""The catalogue of natural environments. The data stay with their publishers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from os import PathLike

import pandas as pd

from environments.environment import Environment
from environments.folders import load_folder
from environments.names import find
from environments.sources import Download, Rdatasets, ScikitLearn, Source

ROW_NAMES = "rownames"
# Environments that share their data with another. Each of the rest is a family by itself.
FAMILIES = {
    "attractiveness_men": "attractiveness",
    "attractiveness_women": "attractiveness",
    "body_fat_archived": "body_fat",
    "german_cities_corrected": "german_cities",
    "mammal_total_sleep": "mammal_sleep",
}


@dataclass(frozen=True)
class Recipe:
    """How to make an environment of a published table. Incomplete rows are left out."""

    source: Source
    criterion: str
    about: str
    credit: str
    objects: str | None = None
    without: tuple[str, ...] = ()  # identifiers, and columns that restate the criterion
    levels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # coded 0, 1, ...
    included: str | None = None  # a column that is 1 for the rows to keep
    classes: bool = False

    def make(self, name: str, download: bool) -> Environment:
        table = self.source.read(download)
        if self.included:
            table = table[table[self.included] == 1].drop(columns=self.included)
        if self.objects != ROW_NAMES:
            table = table.drop(columns=ROW_NAMES, errors="ignore")
        table = table.drop(columns=list(self.without)).dropna().reset_index(drop=True)
        for column, levels in self.levels.items():
            table[column] = table[column].map(levels.index)
        table = table.astype(dict.fromkeys(table.select_dtypes("number"), float))
        if self.objects:
            table = table.set_index(table.pop(self.objects).astype(str).rename("name"))
        return Environment.from_frame(
            table, self.criterion, name=name, credit=self.credit, note=self.about
        )


RECIPES = {
    "german_cities": Recipe(
        Download(
            "city_population_original",
            "a8030ed4efc790288cd2af41e667eb4b752489954764d3366ffd1bcca604cde7",
        ),
        "population",
        "population of 83 German cities",
        "Gigerenzer & Goldstein 1996, through heuristica (MIT)",
        objects="name",
        without=("running_number",),
    ),
    "highschool_dropout": Recipe(
        Download(
            "highschool_dropout", "2ad1ed5fb4d66831b103a9f950c827c7924341f05b8b67525c1914e75deb16b3"
        ),
        "dropout_rate",
        "dropout rate of 57 Chicago high schools",
        "Morton 1995; Rodkin 1995, through heuristica (MIT)",
        objects="name",
        without=("running_number", "completeness_of_data"),
        included="included_in_web_and_web_corrected",
    ),
    "air_quality_new_york": Recipe(
        Rdatasets("datasets", "airquality"),
        "Ozone",
        "ozone on 111 days of 1973",
        "Chambers et al. 1983",
        without=("Day",),
    ),
    "athlete_body_fat": Recipe(
        Rdatasets("DAAG", "ais"),
        "pcBfat",
        "body fat of 202 athletes",
        "Telford & Cunningham 1991",
        without=("ssf", "lbm", "sport"),
        levels={"sex": ("f", "m")},
    ),
    "car_mileage_1974": Recipe(
        Rdatasets("datasets", "mtcars"),
        "mpg",
        "miles per gallon of 32 cars",
        "Henderson & Velleman 1981",
        objects=ROW_NAMES,
    ),
    "economic_growth": Recipe(
        Rdatasets("AER", "GrowthSW"),
        "growth",
        "growth of 65 countries, 1960-95",
        "Beck, Levine & Loayza 2000",
        objects=ROW_NAMES,
    ),
    "executive_pay": Recipe(
        Rdatasets("wooldridge", "ceosal2"),
        "salary",
        "pay of 177 chief executives in 1990",
        "Business Week; Wooldridge",
        without=("lsalary", "lsales", "lmktval", "comtensq", "ceotensq", "profmarg"),
    ),
    "mammal_total_sleep": Recipe(
        Rdatasets("openintro", "mammals"),
        "total_sleep",
        "daily sleep of 51 mammals",
        "Allison & Cicchetti 1976",
        objects="species",
        without=("non_dreaming", "dreaming"),
    ),
    "occupational_prestige": Recipe(
        Rdatasets("carData", "Prestige"),
        "prestige",
        "prestige of 102 occupations",
        "Census of Canada 1971",
        objects=ROW_NAMES,
        without=("census", "type"),
    ),
    "professor_salaries_2008": Recipe(
        Rdatasets("carData", "Salaries"),
        "salary",
        "salary of 397 professors",
        "Fox & Weisberg",
        levels={
            "rank": ("AsstProf", "AssocProf", "Prof"),
            "discipline": ("A", "B"),
            "sex": ("Female", "Male"),
        },
    ),
    "savings_rate": Recipe(
        Rdatasets("datasets", "LifeCycleSavings"),
        "sr",
        "savings rate of 50 countries, 1960-70",
        "Sterling; Belsley, Kuh & Welsch 1980",
        objects=ROW_NAMES,
    ),
    "state_life_expectancy": Recipe(
        Rdatasets("datasets", "state.x77"),
        "Life Exp",
        "life expectancy in 50 US states",
        "US Bureau of the Census 1977",
        objects=ROW_NAMES,
    ),
    "supervisor_rating": Recipe(
        Rdatasets("datasets", "attitude"),
        "rating",
        "rating of supervisors in 30 departments",
        "Chatterjee & Price 1977",
    ),
    "swiss_fertility": Recipe(
        Rdatasets("datasets", "swiss"),
        "Fertility",
        "fertility in 47 Swiss provinces, 1888",
        "Mosteller & Tukey 1977",
        objects=ROW_NAMES,
    ),
    "us_crime_1960": Recipe(
        Rdatasets("MASS", "UScrime"), "y", "crime rate in 47 US states", "Ehrlich 1973"
    ),
    "diabetes": Recipe(
        ScikitLearn("diabetes"),
        "target",
        "progress of diabetes in 442 patients",
        "Efron, Hastie, Johnstone & Tibshirani 2004",
    ),
    "breast_cancer": Recipe(
        ScikitLearn("breast_cancer"),
        "target",
        "diagnosis of 569 tumours",
        "Wolberg, Street & Mangasarian 1995",
        classes=True,
    ),
    "iris": Recipe(
        ScikitLearn("iris"), "target", "species of 150 irises", "Fisher 1936", classes=True
    ),
    "wine": Recipe(
        ScikitLearn("wine"), "target", "cultivar of 178 wines", "Forina et al.", classes=True
    ),
}


def catalogue() -> pd.DataFrame:
    """The natural environments by name. `needs` is empty for those that load as things stand.

    >>> catalogue().loc["iris", ["criterion", "needs"]].tolist()
    ['class', '']
    """
    rows = [
        (name, "class" if r.classes else "quantity", r.about, r.credit, r.source.needs)
        for name, r in RECIPES.items()
    ]
    columns = ["name", "criterion", "about", "credit", "needs"]
    return pd.DataFrame(rows, columns=columns).set_index("name")


def load(
    name: str, *, folder: str | PathLike[str] | None = None, download: bool = False
) -> Environment:
    """One environment of the catalogue, or of `folder`. Only `download=True` uses the network.

    >>> load("diabetes")
    <Environment diabetes: 442 objects, 10 cues, criterion target>
    """
    if folder is not None:
        (environment,) = load_folder(folder, [name]).values()
        return environment
    name = find("environment in the catalogue called", name, RECIPES)
    return RECIPES[name].make(name, download)


def load_catalogue(
    criterion: str = "quantity", *, download: bool = False
) -> tuple[dict[str, Environment], str]:
    """Those at hand whose criterion is a "quantity" or a "class", and why any others are not."""
    listed = catalogue()
    listed = listed[listed["criterion"] == find("criterion", criterion, ["quantity", "class"])]
    ready = listed["needs"].isin(["", "download"] if download else [""])
    found = {name: load(name, download=download) for name in listed.index[ready]}
    remedies = listed["needs"][~ready].replace("download", "--download").value_counts()
    return found, "; ".join(f"{count} more need {remedy}" for remedy, count in remedies.items())
